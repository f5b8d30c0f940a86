"""How much news a reader gets routed, and how rightly, after answering a hundred questions.

    python -m benchmarks.news 20news-articles

The corpus has a directory of articles for each group. A private INN serves the earlier half by Date, and itmd pulls
with its default settings. The reader answers from five topics that follow the groups' names, or "stays" for a group
outside them. The later half then arrives in waves, with no more answers and nothing read. Routing a cross-posted
article is right if it goes to the topic of any of its groups.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from email.utils import formatdate, mktime_tz, parsedate_tz
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.support.news_server import NewsServer, news_server
from tests.support.remote_world import table
from tests.support.world import World

ROOT = "News"
TOPICS = {
    "comp.*": "Computing",
    "rec.*": "Recreation",
    "sci.*": "Science",
    "talk.politics.*": "Politics",
    "*.religion.*": "Religion",
    "alt.atheism": "Religion",
}
QUESTIONS_AT_ONCE = 10
WAVES = 10
# What the server sets, or would act on.
REPLACED = re.compile(
    rb"^(path|xref|newsgroups|message-id|date|distribution|expires|supersedes|control):.*\n([ \t].*\n)*", re.I | re.M
)


@dataclass(frozen=True)
class Article:
    time: float
    message_id: str
    groups: str
    rest: bytes
    folders: list[str]  # where it may go, by its first group first


def folder_of(group: str) -> str:
    return next((f"{ROOT}/{topic}" for pattern, topic in TOPICS.items() if fnmatchcase(group, pattern)), ROOT)


def read_articles(corpus: Path, carried: set[str]) -> list[Article]:
    articles = {}
    for path in sorted(corpus.glob("*/*")):
        head, _, body = path.read_bytes().partition(b"\n\n")
        headers = BytesHeaderParser().parsebytes(head)
        date, message_id = parsedate_tz(str(headers["Date"])), str(headers["Message-ID"]).strip()
        if date and headers["Newsgroups"]:
            groups = list(dict.fromkeys([*re.findall(r"[^,\s]+", headers["Newsgroups"]), path.parent.name]))
            rest = f"Date: {formatdate(mktime_tz(date))}\n".encode() + REPLACED.sub(b"", head + b"\n") + b"\n" + body
            folders = [folder_of(group) for group in groups if group in carried]
            articles[message_id] = Article(mktime_tz(date), message_id, ",".join(groups), rest, folders)
    return sorted(articles.values(), key=lambda article: article.time)


def post(server: NewsServer, articles: list[Article], carried: set[str]) -> None:
    server.post(*((article.groups, article.message_id, article.rest) for article in articles), carried=carried)


def answer(world: World, articles: dict[str, Article], count: int) -> None:
    for asked in range(0, count, QUESTIONS_AT_ONCE):
        questions = world.rows("ask", "--count", min(QUESTIONS_AT_ONCE, count - asked))
        lines = [f"{question['id']}\t{articles[question['message_id']].folders[0]}\n" for question in questions]
        if lines:
            world.itmd("label", "--create", "-", input="".join(lines))


def report(title: str, articles: list[Article], places: dict[str, str]) -> None:
    delivered = [article for article in articles if article.message_id in places]
    routed = [article for article in delivered if places[article.message_id] != ROOT]
    right = sum(places[article.message_id] in article.folders for article in routed)
    click.echo(
        f"{title}: {len(delivered):,} articles, {len(routed) / max(len(delivered), 1):.1%} routed, "
        f"{right / max(len(routed), 1):.1%} of them rightly"
    )


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--answers", default=100, show_default=True)
@click.option("--every", default=1, help="Take only every Nth article, for a quick look.")
def main(corpus: Path, answers: int, every: int) -> None:
    carried = {path.name for path in corpus.iterdir() if path.is_dir()}
    articles = read_articles(corpus, carried)[::every]
    if len(articles) < 2 * WAVES:
        raise click.ClickException(f"{corpus} holds too few articles. Give a directory with one for each group.")
    earlier, later = articles[: len(articles) // 2], articles[len(articles) // 2 :]
    with TemporaryDirectory() as home, news_server() as server:
        world = World(Path(home))
        world.configure(account=table("feeds.usenet", server.settings(*sorted(carried), root=ROOT)))
        post(server, earlier, carried)
        world.itmd("run", "--once")
        answer(world, {article.message_id: article for article in earlier}, answers)
        for wave in range(WAVES):
            post(server, later[wave * len(later) // WAVES : (wave + 1) * len(later) // WAVES], carried)
            world.itmd("run", "--once")
        parser = BytesHeaderParser()
        copies = [(parser.parsebytes(path.read_bytes())["Message-ID"], world.folder_of(path)) for path in world.files()]
    report("First pull, answers included", earlier, dict(copies))
    report("Later", later, dict(copies))
    click.echo(f"Delivered twice: {sum(count > 1 for count in Counter(each for each, _ in copies).values())}")


if __name__ == "__main__":
    main()
