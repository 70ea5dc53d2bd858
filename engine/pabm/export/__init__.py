"""Tables, figures and reports of a run."""
