# Use `kubectl create`. docs/operations.md shows how to turn the answer into a join string.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        agones.dev/fleet: arena
