import { expect, test, vi } from "vitest";
import { invoiceTotal } from "../src/billing.js";
import { gateway } from "../src/generated/client.js";
import { chargeCustomer, formatCents, refundCharge, type Customer } from "../src/payments.js";

const customer: Customer = { id: "cus_1", email: "buyer@example.com", paymentMethodId: "pm_1", currency: "usd" };
const charge = { id: "ch_1", amountCents: 1999, refundedCents: 0 };

test("chargeCustomer sends the amount in cents", async () => {
  const createCharge = vi.spyOn(gateway, "createCharge").mockResolvedValue(charge);
  await chargeCustomer(customer, 19.99, "order-1");
  expect(createCharge.mock.calls[0][0].amountCents).toBe(1999);
});

test("refundCharge refuses more than is left", async () => {
  vi.spyOn(gateway, "getCharge").mockResolvedValue(charge);
  await expect(refundCharge("ch_1", 2000)).rejects.toThrow("Only 1999 cents");
});

test("formatCents shows two decimals", () => {
  expect(formatCents(1250, "eur")).toBe("€12.50");
});

test("invoiceTotal adds up the lines", () => {
  expect(invoiceTotal([{ description: "Mug", quantity: 2, unitCents: 900 }])).toBe(1800);
});
