"""The steps of action.yml. They run on the runner's own Python, so they import only its library."""
