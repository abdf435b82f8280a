"""Network diagrams, as plain geometry until `painting` hands them to matplotlib.

`blocks` and `neurons` each draw a card for every node of the network's graph. The rest is shared: `ranking` gives
the cards their columns, `placing` their heights, `routing` joins them with wires, and `folding` wraps a long strip
into rows.
"""
