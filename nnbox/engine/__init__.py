"""One engine for every topology: an immutable plan, and three passes over it.

Inside the engine every signal is a matrix with one column for each sample at each time step, step by step:
column `t * samples + q`. A delay of d steps is then a shift by `d * samples` columns, and static data is the case
of one step. The symbols are Hagan's: input `p`, weighted input `z`, net input `n`, activation `a`, and `dx` for
the derivative of the performance with respect to `x`.
"""
