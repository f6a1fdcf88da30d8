"""Numba kernels. Importing Numba is slow, so import these inside the function that needs them."""
