"""Accounts, sign-in and access control."""
