"""What runs on executors: a warm parent, and the workers that it forks."""
