# Also update on a right answer whose net is this near to 0, or nearer.
margin: 0.1
