"""Skills with a schema, built in or added by anyone, which the router can choose among."""
