package main

import (
	"fmt"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
)

// chooseKernel returns the kernel that was given, or else one on the globe if the inputs' names
// call for that, or else nil. It marks the coordinates of any globe in the data, and checks them.
func chooseKernel(given kernel.Kernel, data *table.Data) (kernel.Kernel, error) {
	lat, lon, isNamed := data.NamedGlobe()
	if given == nil && isNamed {
		k := globeKernel(data.Schema, lat, lon)
		markGlobe(data.Inputs, k)
		if err := data.CheckLatitudes(); err != nil {
			return nil, fmt.Errorf("%w If they are not degrees, say -kernel 'matern52()' -search", err)
		}
		note(fmt.Sprintf("took %q and %q for latitude and longitude, so distances are in km on the globe: -kernel chooses otherwise", data.Inputs[lat].Name, data.Inputs[lon].Name))
		return k, nil
	}
	markGlobe(data.Inputs, given)
	if isNamed && data.Inputs[lon].Coordinate == table.Latitude {
		return nil, fmt.Errorf("the kernel's globe takes column %q for the latitude, which comes first: reorder the columns with -inputs", data.Inputs[lon].Name)
	}
	return given, data.CheckLatitudes()
}

// globeKernel returns Matérn 5/2 on the globe, times another of any other inputs.
func globeKernel(s table.Schema, lat, lon int) kernel.Kernel {
	lat, lon = columnOf(s.Inputs, lat), columnOf(s.Inputs, lon)
	var others []int
	for j := range s.Width() {
		if j != lat && j != lon {
			others = append(others, j)
		}
	}
	globe := kernel.Globe(kernel.Matern52())
	switch {
	case others != nil:
		return kernel.Product(kernel.Columns(globe, lat, lon), kernel.Columns(kernel.Matern52(), others...))
	case lat > lon:
		return kernel.Columns(globe, lat, lon)
	}
	return globe
}

// markGlobe sets the Coordinate of the inputs that k gives to a globe. It passes over a
// kernel that does not suit the inputs, which the library will refuse.
func markGlobe(inputs []table.Column, k kernel.Kernel) {
	owners := inputOfEachColumn(inputs)
	if k == nil || kernel.Validate(k, len(owners)) != nil {
		return
	}
	for _, columns := range anatomy.Globes(k) {
		inputs[owners[columns[0]]].Coordinate = table.Latitude
		inputs[owners[columns[1]]].Coordinate = table.Longitude
	}
}
