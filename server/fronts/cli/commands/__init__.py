"""The commands, each with what it prints.

Every module here is loaded at each start. So a command imports its operation, and with it the libraries, when it runs.
"""
