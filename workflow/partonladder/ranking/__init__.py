"""What the evidences say: the ladder, its audit, model reduction and the average."""
