"""Network diagrams, as plain geometry until `painting` hands them to matplotlib.

`plots.naming` writes into the network's graph what each part is called. `rows` divides the graph into rows, and decides
which wires become `connectors`. For each row, `blocks`, `compact` or `neurons` draws a card for every node. The
rest is shared: `ranking` gives the cards their columns, `placing` their heights, and `routing` joins them with wires.
A network with plain wires has small `nodes`, and gets its heights from `untangling`. `parts` frames a joined network.

The layout makes room for whatever a card holds, such as the tables in which `values` shows a sample.
"""
