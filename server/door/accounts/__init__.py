"""Accounts, their roles and their credentials. Unlike the graph these change, and every change is recorded there."""
