"""The units interface: a table of the visible units in, and an order for each unit out."""
