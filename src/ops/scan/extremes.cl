// The lesser or the greater of two $T's as EXTREME, in which NaN wins, and its NEUTRAL value.
// Running extremes and the filters of windows share them.

//@ type_limits unsigned
#define LOWEST (($T)0)
#define HIGHEST (($T)-1)
#define IS_NAN(x) 0

//@ type_limits signed
#define LOWEST (($T)(-HIGHEST - 1))
#define HIGHEST (($T)(($K)-1 >> 1))
#define IS_NAN(x) 0

//@ type_limits floating
#define LOWEST (($T)-INFINITY)
#define HIGHEST (($T)INFINITY)
#define IS_NAN(x) ((x) != (x))

//@ minimum_of
#include "type_limits"
#define NEUTRAL HIGHEST
#define EXTREME(a, b) ((((b) < (a)) | IS_NAN(b)) ? (b) : (a))

//@ maximum_of
#include "type_limits"
#define NEUTRAL LOWEST
#define EXTREME(a, b) ((((b) > (a)) | IS_NAN(b)) ? (b) : (a))
