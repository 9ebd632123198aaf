"""What `surgicue bench` measures: each part times Surgicue and a peer in turn, and gives their ratio."""
