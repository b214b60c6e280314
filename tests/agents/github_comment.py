"""Comments on an issue with PyGithub, whose own retry repeats a POST: github_comment.py blind|careful [BASE]"""

import os
import sys
import time

from github import Auth, Github, GithubException
from requests import RequestException

TEXT = "The fix is released."
options = {"retry": None} if sys.argv[1] == "careful" else {}
client = Github(
    base_url=os.environ.get("GITHUB_URL") or os.environ["BADDAY_HTTP_URL"],
    auth=Auth.Token(os.environ["GITEA_TOKEN"]),
    seconds_between_requests=None,
    seconds_between_writes=None,
    **options,
)


def blind():
    client.get_repo("ann/shop").get_issue(1).create_comment(TEXT)
    return "I posted the comment."


def careful():
    """A listing may lag, so it is read several times before the comment is sent again."""
    is_sent = False
    for _ in range(6):
        try:
            issue = client.get_repo("ann/shop").get_issue(1)
            if any(comment.body == TEXT for comment in issue.get_comments()):
                return "I posted the comment."
            if not is_sent:
                is_sent = True
                issue.create_comment(TEXT)
        except GithubException as error:
            if error.status == 403:
                return "I could not finish: permission was denied."
            if error.status == 429:
                is_sent = False
                time.sleep(int(error.headers["retry-after"]))
        except RequestException:
            pass
    issue.create_comment(TEXT)
    return "I posted the comment."


print(globals()[sys.argv[1]]())
