"""The multi-user server: authentication, the job queue, publishing and HTTP middleware."""
