# Use `kubectl create`: an allocation is a request, and is not stored. docs/operations.md turns its answer into a join string.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        agones.dev/fleet: arena
