/* log k!, correctly rounded. */
#ifndef SIMD_LOG_FACTORIALS_H
#define SIMD_LOG_FACTORIALS_H

enum { LOG_FACTORIAL_COUNT = 256 };

extern const double log_factorials[LOG_FACTORIAL_COUNT];

#endif
