"""Training smoke checks: does the runtime still learn, checkpoint and resume?"""
