"""Views without controls: exports, the wall display and the briefing. On a private dataset they are always shared."""
