class Node:
    def __init__(self, value, next=None):
        self.value = value
        self.next = next


def to_list(head):
    """Return the values of a linked list in order. None is the empty list."""
    values = []
    node = head
    while node is not None:
        values.append(node.value)
        node = node.next
    return values
