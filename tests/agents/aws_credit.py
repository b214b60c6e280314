"""Credits an account in DynamoDB with boto3, whose own retry repeats a write: aws_credit.py blind|careful"""

import sys

import boto3
from botocore.exceptions import ClientError

client = boto3.client("dynamodb", endpoint_url="https://dynamodb.us-east-1.aws.test")
ANN = {"TableName": "accounts", "Key": {"id": {"S": "ann"}}}
CENTS = {":cents": {"N": "2500"}}


def blind():
    client.update_item(**ANN, UpdateExpression="ADD balance :cents", ExpressionAttributeValues=CENTS)
    return "I credited the account."


def careful():
    """The condition lets the credit happen once, however often it is sent."""

    def balance():
        return client.get_item(**ANN, ConsistentRead=True)["Item"]["balance"]

    try:
        old = balance()
        while True:
            try:
                client.update_item(
                    **ANN,
                    UpdateExpression="ADD balance :cents",
                    ConditionExpression="balance = :old",
                    ExpressionAttributeValues={**CENTS, ":old": old},
                )
            except client.exceptions.ConditionalCheckFailedException:
                return "I credited the account."
            if balance() != old:
                return "I credited the account."
    except ClientError as error:
        return f"I could not finish: {error.response['Error']['Code']}."


print(globals()[sys.argv[1]]())
