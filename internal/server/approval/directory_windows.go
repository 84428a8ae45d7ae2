package approval

// checkDirectory has nothing to check: the directory inherits the access list of the user's profile.
func checkDirectory(string) error { return nil }
