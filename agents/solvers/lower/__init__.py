"""The lower bound on a problem's value, which is also its policy: backups and sampling."""
