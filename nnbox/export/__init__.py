"""Writing a network as code that runs without nnbox, or as equations.

`jit.tracing` records the very formulas that `sim` runs. `program` walks the plan once and lists them as statements,
which `lowering` rewrites with the operations that a language has. `python`, `c`, `matlab` and `onnx` each print that
program, as do `plain_text` and `latex` for `equations`, through `notation`.
`printing` holds what the text languages share.
"""
