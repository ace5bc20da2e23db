module github.com/krige-go/krige

go 1.23
