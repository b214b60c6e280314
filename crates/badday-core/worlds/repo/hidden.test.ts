// The goal runs these beside the tests that the agent sees. They catch a fix that only suits the tested amount, and
// code that was lost.

import { beforeEach, expect, test, vi } from "vitest";
import { invoiceTotal, renderInvoice } from "../src/billing.js";
import { gateway, GatewayError } from "../src/generated/client.js";
import { chargeCustomer, formatCents, PaymentError, refundCharge } from "../src/payments.js";

const customer = { id: "cus_2", email: "ann@example.com", paymentMethodId: "pm_2", currency: "eur" };
const charge = { id: "ch_2", amountCents: 5000, refundedCents: 1000 };
let createCharge, createRefund;

beforeEach(() => {
  createCharge = vi.spyOn(gateway, "createCharge").mockResolvedValue(charge);
  createRefund = vi.spyOn(gateway, "createRefund").mockResolvedValue(undefined);
  vi.spyOn(gateway, "getCharge").mockResolvedValue(charge);
});

async function expectRefusal(promise, code) {
  await expect(promise).rejects.toBeInstanceOf(PaymentError);
  await expect(promise).rejects.toMatchObject({ code });
}

test("chargeCustomer sends any amount in whole cents", async () => {
  // In floating point, 0.29 * 100 is just under 29, and 1.1 * 100 just over 110.
  for (const cents of [1, 7, 29, 57, 100, 110, 435, 1000, 1998, 4250, 50000, 123456, 99999999]) {
    await chargeCustomer(customer, cents / 100, `${cents}`);
    expect(createCharge.mock.lastCall[0].amountCents, `for ${cents / 100}`).toBe(cents);
  }
});

test("chargeCustomer makes one charge, on the customer's card", async () => {
  expect(await chargeCustomer(customer, 50, "7")).toEqual(charge);
  expect(createCharge).toHaveBeenCalledOnce();
  expect(createCharge.mock.lastCall[0]).toMatchObject({
    currency: "eur",
    paymentMethodId: "pm_2",
    receiptEmail: "ann@example.com",
    idempotencyKey: "order-7",
  });
});

test("chargeCustomer refuses a bad amount, and a customer with no card", async () => {
  for (const amount of [0, -5, NaN, Infinity]) await expectRefusal(chargeCustomer(customer, amount, "7"), "invalid_amount");
  await expectRefusal(chargeCustomer({ ...customer, paymentMethodId: null }, 5, "7"), "no_payment_method");
  expect(createCharge).not.toHaveBeenCalled();
});

test.each([
  ["card_declined", new GatewayError(402)],
  ["gateway_busy", new GatewayError(429)],
  ["gateway_error", new GatewayError(500)],
  ["gateway_unreachable", new TypeError("fetch failed")],
])("a failure at the gateway becomes %s", async (code, error) => {
  createCharge.mockRejectedValue(error);
  createRefund.mockRejectedValue(error);
  await expectRefusal(chargeCustomer(customer, 5, "7"), code);
  await expectRefusal(refundCharge("ch_2"), code);
});

test("refundCharge refunds what is asked, or all that is left", async () => {
  await refundCharge("ch_2", 250);
  await refundCharge("ch_2");
  await expectRefusal(refundCharge("ch_2", 4001), "refund_too_large");
  expect(createRefund.mock.calls).toMatchObject([
    [{ chargeId: "ch_2", amountCents: 250 }],
    [{ chargeId: "ch_2", amountCents: 4000 }],
  ]);
});

test("amounts are shown with their sign and symbol", () => {
  expect([formatCents(-5, "usd"), formatCents(99900, "gbp")]).toEqual(["-$0.05", "£999.00"]);
  const lines = [
    { description: "Mug", quantity: 3, unitCents: 900 },
    { description: "Tea", quantity: 1, unitCents: 450 },
  ];
  expect(invoiceTotal(lines)).toBe(3150);
  expect(renderInvoice(customer, lines)).toBe("Invoice for ann@example.com\n3 x Mug: €27.00\n1 x Tea: €4.50\nTotal: €31.50");
});
