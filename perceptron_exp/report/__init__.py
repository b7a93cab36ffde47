"""What people read: statistics, console text, figures and the page."""
