"""The one loop and its parts: driver, actor, policies, learner, and the rules of learning."""
