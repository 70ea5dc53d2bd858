"""`run.pabm`: a whole run, with its dataset and its branches, in one versioned zip."""
