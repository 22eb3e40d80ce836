"""What policy can switch on: labels, reviewers, a greeting, and the dismissal of approvals."""
