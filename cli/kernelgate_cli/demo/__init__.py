"""`kernelgate demo`: one pull request through the real service, with the stand-in for GitHub."""
