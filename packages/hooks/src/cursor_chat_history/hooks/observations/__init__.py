"""Each finished turn becomes an observation, with a type and a title found without a model."""
