// Arrays that are split along their first axis over MPI ranks. Link with kiln::mpi.
#pragma once

#include <kiln/kiln.hpp>
#include <kiln/mpi/array.hpp>
#include <kiln/mpi/communicator.hpp>
#include <kiln/mpi/creation.hpp>
#include <kiln/mpi/elementwise.hpp>
#include <kiln/mpi/reductions.hpp>
#include <kiln/mpi/refused.hpp>
#include <kiln/mpi/statements.hpp>
