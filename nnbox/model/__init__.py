"""The state of a network and its sub-objects, and what can be done with it short of training.

Members with a leading underscore are shared inside this package and hidden from users' tab completion.
"""
