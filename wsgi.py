"""The entry point for a WSGI server, as in `gunicorn epicarta.wsgi`. It always requires sign-in."""

from epicarta.app import prepare_app

application = prepare_app().server
