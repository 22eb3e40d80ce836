"""Stand-ins for GitHub and Jenkins: real HTTP servers on loopback, for the tests and `kernelgate demo`."""
