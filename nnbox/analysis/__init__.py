"""Numbers that describe how well outputs match targets."""
