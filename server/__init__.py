"""The application: operations behind one door, the agent, and thin fronts."""
