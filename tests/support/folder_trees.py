"""Folders to look names up in, without a store."""

from itmd.sorting.folder_tree import FolderTree
from itmd.store.folders import Folder


def folder_tree(roles):
    return FolderTree(Folder(number, name, role) for number, (name, role) in enumerate(roles.items(), 1))
