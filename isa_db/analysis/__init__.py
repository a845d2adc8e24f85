"""What follows from instructions and programs: differences, meaning and porting."""
