"""kernelgate against the answer keys of real trees."""
