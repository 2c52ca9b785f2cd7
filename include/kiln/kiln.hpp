// kiln: NumPy-style arrays on any OpenCL device. This header reaches no OpenCL or Boost header.
#pragma once

#include <kiln/array.hpp>
#include <kiln/context.hpp>
#include <kiln/counters.hpp>
#include <kiln/creation.hpp>
#include <kiln/elementwise.hpp>
#include <kiln/error.hpp>
#include <kiln/evaluate.hpp>
#include <kiln/expr.hpp>
#include <kiln/function.hpp>
#include <kiln/histogram.hpp>
#include <kiln/indexing.hpp>
#include <kiln/inspect.hpp>
#include <kiln/manipulation.hpp>
#include <kiln/operators.hpp>
#include <kiln/print.hpp>
#include <kiln/reductions.hpp>
#include <kiln/scan.hpp>
#include <kiln/searching.hpp>
#include <kiln/selection.hpp>
#include <kiln/sets.hpp>
#include <kiln/shape.hpp>
#include <kiln/slice.hpp>
#include <kiln/sorting.hpp>
#include <kiln/tag.hpp>
#include <kiln/view.hpp>
