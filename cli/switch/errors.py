class ProjectError(Exception):
    """The project cannot be changed. The text says why, and what to do."""
