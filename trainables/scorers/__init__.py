"""The ways of reading a premise and a hypothesis."""
