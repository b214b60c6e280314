"""Meets faults on each of Amazon's protocols, and prints what boto3 made of them."""

import json

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError


def client(service):
    config = Config(retries={"total_max_attempts": 1}, s3={"addressing_style": "virtual"})
    # S3 puts the bucket before the host.
    host = "aws.test" if service == "s3" else f"{service}.aws.test"
    return boto3.client(service, endpoint_url=f"https://{host}", config=config)


def code(call, **args):
    try:
        call(**args)
    except ClientError as error:
        return error.response["Error"]["Code"]


s3, sns, sqs, ec2 = map(client, ["s3", "sns", "sqs", "ec2"])
s3.create_bucket(Bucket="notes")
sns.create_topic(Name="news")
queue = sqs.create_queue(QueueName="jobs")["QueueUrl"]
seen = {
    "s3": code(s3.put_object, Bucket="notes", Key="a.txt", Body=b"Hello"),
    "sqs": code(sqs.send_message, QueueUrl=queue, MessageBody="Hello"),
    "sns": code(sns.delete_topic, TopicArn="none"),
    "ec2": code(ec2.describe_vpcs),
    "topics": [len(sns.list_topics()["Topics"])],
}
sns.create_topic(Name="sport")
seen["topics"] += [len(sns.list_topics()["Topics"]) for _ in range(2)]
seen["text"] = s3.get_object(Bucket="notes", Key="a.txt")["Body"].read().decode()
print(json.dumps(seen))
