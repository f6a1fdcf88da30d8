"""Neural networks, their inputs and the one loop that trains them.

A network is an `nn.Sequential` of named layers whose last, a linear one, gives a logit per class.
"""
