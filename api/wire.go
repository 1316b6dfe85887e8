package api

import "time"

// Status says where an operation stands.
type Status string

// Every status but InProgress is final.
const (
	InProgress Status = "InProgress"
	Succeeded  Status = "Succeeded"
	Failed     Status = "Failed"
	Canceled   Status = "Canceled"
)

// OperationStatus is what an Azure-AsyncOperation URL answers, and what a
// notification URI is sent.
type OperationStatus struct {
	ID              string    `json:"id"`
	Name            string    `json:"name"`
	Status          Status    `json:"status"`
	StartTime       time.Time `json:"startTime"`
	EndTime         time.Time `json:"endTime,omitzero"`
	PercentComplete float64   `json:"percentComplete"`
	Error           *Error    `json:"error,omitempty"`
}

// PowerState is whether a resource should be running.
type PowerState string

// Hibernating stops what costs money, and destroys nothing that cannot be restored.
const (
	Running     PowerState = "Running"
	Hibernating PowerState = "Hibernating"
)

// SubscriptionState is the state in ARM's lifecycle notification.
type SubscriptionState string

// Any state may follow any other.
const (
	Registered   SubscriptionState = "Registered"
	Warned       SubscriptionState = "Warned"
	Suspended    SubscriptionState = "Suspended"
	Unregistered SubscriptionState = "Unregistered"
	Deleted      SubscriptionState = "Deleted"
)
