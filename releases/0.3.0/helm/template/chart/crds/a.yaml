# one
---
# two
